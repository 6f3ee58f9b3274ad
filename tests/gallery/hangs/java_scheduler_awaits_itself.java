// A job waits for a retry that it has scheduled on its own single thread.
// verdict: deadlock
// cause: pool
// says: the ScheduledThreadPoolExecutor "pool-1"
// probable: no
// jdk: 8
package java_scheduler_awaits_itself;

import java.util.concurrent.*;

class Main {
    public static void main(String[] arguments) throws Exception {
        ScheduledExecutorService jobs = Executors.newSingleThreadScheduledExecutor();
        jobs.submit(() -> jobs.schedule(() -> "again", 1, TimeUnit.MILLISECONDS).get()); // <- here
        System.out.println("{}");
    }
}
