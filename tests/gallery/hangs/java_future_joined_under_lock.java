// main() joins a CompletableFuture while it holds the monitor that the future's task needs.
// verdict: deadlock
// cause: cycle
// says: a CompletableFuture run by thread \d+ "pool-1-thread-1"
package java_future_joined_under_lock;

import java.util.concurrent.*;

class Main {
    static synchronized String load() {
        return "settings"; // <- here
    }

    public static synchronized void main(String[] arguments) {
        ExecutorService pool = Executors.newFixedThreadPool(2);
        System.out.println("{}");
        CompletableFuture.supplyAsync(Main::load, pool).thenApply(String::trim).join(); // <- here
    }
}
