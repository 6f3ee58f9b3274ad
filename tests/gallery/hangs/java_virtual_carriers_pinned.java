// Virtual threads wait for a slow call inside `synchronized`, so they keep their carriers from the rest.
// verdict: starved
// cause: pool
// says: carrier threads is exhausted: all 2 are taken, and 8 more
// says: synchronized
// jdk: 21 -Djdk.virtualThreadScheduler.parallelism=2
package java_virtual_carriers_pinned;

import java.util.concurrent.*;

class Main {
    static class Connection {
        synchronized String query() throws InterruptedException {
            Thread.sleep(600_000); // <- here
            return "rows";
        }
    }

    public static void main(String[] arguments) throws Exception {
        try (ExecutorService requests = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int i = 0; i < 10; i++)
                requests.submit(new Connection()::query);
            System.out.println("{}");
        }
    }
}
