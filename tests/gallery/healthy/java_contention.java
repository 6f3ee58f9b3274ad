// Saturated pools of short jobs, which take turns with every kind of lock and fill the heap.
// jdk: 17 -Djava.util.concurrent.ForkJoinPool.common.parallelism=3
package java_contention;

import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.locks.*;
import java.util.stream.IntStream;

class Main {
    static final Object MONITOR = new Object();
    static final Lock LOCK = new ReentrantLock(true);
    static final ReadWriteLock TABLE = new ReentrantReadWriteLock();
    static volatile Object garbage;

    static void under(Lock lock, Runnable work) {
        lock.lock();
        try {
            work.run();
        } finally {
            lock.unlock();
        }
    }

    static void work() {
        synchronized (MONITOR) {
            garbage = new byte[50_000];
            LockSupport.parkNanos(200_000);
        }
    }

    public static void main(String[] arguments) throws Exception {
        ExecutorService outer = Executors.newFixedThreadPool(4), inner = Executors.newFixedThreadPool(3);
        List<Callable<Object>> jobs = new ArrayList<>();
        for (int i = 0; i < 10; i++) {
            jobs.add(() -> inner.submit(() -> under(LOCK, Main::work)).get());
            jobs.add(() -> CompletableFuture.runAsync(() -> under(TABLE.readLock(), Main::work), inner).join());
            jobs.add(Executors.callable(() -> under(TABLE.writeLock(), Main::work)));
        }
        System.out.println("{}");
        while (true) {
            outer.invokeAll(jobs);
            IntStream.range(0, 16).parallel().forEach(i -> IntStream.range(0, 4).parallel().forEach(j -> work()));
            new ProcessBuilder("true").start().waitFor();
        }
    }
}
