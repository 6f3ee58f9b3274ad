// DiscardPolicy has dropped a task without cancelling its future.
// verdict: stuck
// cause: no-waker
// says: a Future \(not begun
// jdk: 11
package java_future_discarded;

import java.util.concurrent.*;

class Main {
    public static void main(String[] arguments) throws Exception {
        ExecutorService pool = new ThreadPoolExecutor(1, 1, 0, TimeUnit.SECONDS, new SynchronousQueue<>(),
                                                      new ThreadPoolExecutor.DiscardPolicy());
        CountDownLatch submitted = new CountDownLatch(1);
        pool.submit(() -> { submitted.await(); return "first"; });
        Future<String> second = pool.submit(() -> "second");
        submitted.countDown();
        System.out.println("{}");
        second.get(); // <- here
    }
}
