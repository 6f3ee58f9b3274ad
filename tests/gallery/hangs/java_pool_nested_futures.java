// Each task of a fixed pool waits for a subtask that it has queued on the same pool.
// verdict: deadlock
// cause: pool
// says: the ThreadPoolExecutor "pool-1"
// probable: no
// core: yes
// jdk: 8
package java_pool_nested_futures;

import java.util.concurrent.*;

class Main {
    static final ExecutorService POOL = Executors.newFixedThreadPool(4);
    static final CyclicBarrier ALL = new CyclicBarrier(4);

    static String renderPage() throws Exception {
        ALL.await();
        return POOL.submit(() -> "header").get(); // <- here
    }

    public static void main(String[] arguments) throws Exception {
        for (int i = 0; i < 4; i++)
            POOL.submit(Main::renderPage);
        System.out.println("{}");
    }
}
