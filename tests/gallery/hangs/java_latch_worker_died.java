// One task has thrown before its countDown(), and the executor has swallowed the exception.
// verdict: stuck
// cause: no-waker
// says: CountDownLatch \(at 1\)
package java_latch_worker_died;

import java.util.concurrent.*;

class Main {
    public static void main(String[] arguments) throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(2);
        CountDownLatch done = new CountDownLatch(3);
        for (String shard : new String[] {"1", "two", "3"})
            pool.submit(() -> { Integer.parseInt(shard); done.countDown(); });
        System.out.println("{}");
        done.await(); // <- here
    }
}
