// Ways for a thread to rest until the program is stopped, with nothing else to wake it.
// jdk: 8
package java_waits_to_be_stopped;

import java.util.concurrent.*;

class Main {
    public static void main(String[] arguments) throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(2);
        pool.submit(() -> { Thread.currentThread().join(); return null; });
        pool.submit(() -> {}).get();
        CountDownLatch stopped = new CountDownLatch(1);
        Runtime.getRuntime().addShutdownHook(new Thread(stopped::countDown));
        System.out.println("{}");
        stopped.await();
    }
}
