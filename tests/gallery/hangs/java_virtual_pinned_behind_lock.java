// Virtual threads that are pinned by `synchronized` take all carriers and wait for a free lock. The one
// that is first in line for it has been woken, but gets no carrier.
// verdict: deadlock
// cause: pool
// says: in line behind task "VirtualThread\[#\d+,reporter\]"
// says: synchronized
// jdk: 21 -Djdk.virtualThreadScheduler.parallelism=2
package java_virtual_pinned_behind_lock;

import java.util.concurrent.*;
import java.util.concurrent.locks.*;

class Main {
    static final ReentrantLock SPANS = new ReentrantLock();

    static void report() {
        SPANS.lock(); // <- here
        SPANS.unlock();
    }

    static void finishSpan() {
        synchronized (new Object()) {
            report();
        }
    }

    static void awaitParked(Thread thread) throws InterruptedException {
        while (!SPANS.hasQueuedThread(thread) || thread.getState() != Thread.State.WAITING)
            Thread.sleep(1);
    }

    public static void main(String[] arguments) throws Exception {
        SPANS.lock();
        awaitParked(Thread.ofVirtual().name("reporter").start(Main::report));
        for (int i = 0; i < 2; i++)
            awaitParked(Thread.startVirtualThread(Main::finishSpan));
        SPANS.unlock();
        System.out.println("{}");
        Thread.sleep(600_000);
    }
}
