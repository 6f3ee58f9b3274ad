// An exception has skipped an unlock() in a pool's worker, which has gone back to its queue.
// verdict: waiting
// cause: holder
// says: ReentrantLock held by thread \d+ "pool-1-thread-1"
// says: finally
package java_unlock_skipped;

import java.util.concurrent.*;
import java.util.concurrent.locks.*;

class Main {
    static final Lock INDEX = new ReentrantLock();

    static void update(String entry) {
        INDEX.lock(); // <- here
        entry.length();
        INDEX.unlock();
    }

    public static void main(String[] arguments) throws Exception {
        Future<?> failed = Executors.newFixedThreadPool(1).submit(() -> update(null));
        while (!failed.isDone())
            Thread.sleep(1);
        System.out.println("{}");
        update("next");
    }
}
