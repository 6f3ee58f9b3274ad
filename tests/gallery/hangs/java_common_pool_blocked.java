// Blocking calls in supplyAsync() take all of the common pool, which the whole program shares.
// verdict: starved
// cause: pool
// says: ForkJoinPool.commonPool
// jdk: 25 -Djava.util.concurrent.ForkJoinPool.common.parallelism=2
package java_common_pool_blocked;

import java.util.concurrent.*;

class Main {
    static String callPartner() {
        try {
            Thread.sleep(600_000); // <- here
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
        return "late";
    }

    public static void main(String[] arguments) throws Exception {
        for (int i = 0; i < 6; i++)
            CompletableFuture.supplyAsync(Main::callPartner);
        System.out.println("{}");
        Thread.sleep(600_000);
    }
}
