// One job keeps the scheduler's only thread, so another is overdue. A third is not yet due.
// verdict: starved
// cause: pool
// says: the ScheduledThreadPoolExecutor "pool-1" is exhausted: its only one is taken, and 1 more waits
package java_scheduler_blocked;

import java.util.concurrent.*;

class Main {
    public static void main(String[] arguments) throws Exception {
        ScheduledExecutorService jobs = Executors.newScheduledThreadPool(1);
        jobs.submit(() -> System.in.read()); // <- here
        jobs.scheduleAtFixedRate(System::gc, 1, 100, TimeUnit.MILLISECONDS);
        jobs.schedule(System::gc, 1, TimeUnit.MILLISECONDS).cancel(false);
        jobs.schedule(System::gc, 1, TimeUnit.DAYS);
        System.out.println("{}");
    }
}
