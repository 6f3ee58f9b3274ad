import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.lang.management.ThreadMXBean;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.concurrent.*;
import java.util.concurrent.locks.*;

/**
 * A thread for each way to wait. The account has what ThreadMXBean knows: each lock's owner, and who
 * is deadlocked. A first line of input completes the deadlock of two initialisers, and a second makes
 * the collector move the objects without end.
 */
public class Waits {
    interface Job {
        void run() throws Exception;
    }

    static class Account {}

    static final ThreadMXBean BEAN = ManagementFactory.getThreadMXBean();
    static final long HOUR = 3_600_000;
    static volatile Object garbage;
    static Process child;
    static Thread renamed;
    /* It is dropped before the last collection, since sparse pages are the ones that are emptied. */
    static final List<byte[]> FILLER = new ArrayList<>();

    static Thread start(String name, Job job) {
        for (int i = 0; i < 2000; i++)
            FILLER.add(new byte[100]);
        Thread thread = new Thread(() -> {
            try {
                job.run();
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        }, name);
        thread.start();
        return thread;
    }

    static void until(Callable<Boolean> condition) throws Exception {
        while (!condition.call())
            Thread.sleep(1);
    }

    /* It is there once it waits in that method. */
    static Thread await(Thread thread, String method) throws Exception {
        until(() -> {
            ThreadInfo info = BEAN.getThreadInfo(thread.getId(), 20);
            for (StackTraceElement frame : info.getStackTrace()) {
                if (frame.getMethodName().startsWith(method))
                    return info.getThreadState() != Thread.State.RUNNABLE;
            }
            return false;
        });
        return thread;
    }

    static Thread waiter(String name, String method, Job job) throws Exception {
        return await(start(name, job), method);
    }

    static void rest() throws InterruptedException {
        Thread.sleep(HOUR);
    }

    /* A pool of these is only slow, which spares each snapshot the second that it takes to be sure. */
    static Void restOften() throws InterruptedException {
        while (true)
            Thread.sleep(9000);
    }

    static void enter(Object monitor) {
        synchronized (monitor) {
            garbage = null;
        }
    }

    static void holding(Object monitor, Job job) throws Exception {
        synchronized (monitor) {
            job.run();
        }
    }

    static void contend(String name, Object monitor, Job meanwhile) throws Exception {
        waiter(name + " holder", "rest", () -> holding(monitor, () -> { meanwhile.run(); rest(); }));
        waiter(name, "enter", () -> enter(monitor));
    }

    static void monitors() throws Exception {
        contend("thin", new Account(), () -> {});
        Object inflated = new Object();
        contend("inflated", inflated, () -> inflated.wait(1));
        Object hashed = new int[1][1];
        contend("hashed", hashed, hashed::hashCode);
        contend("static", Account.class, () -> {});
    }

    static void deadlocks() throws Exception {
        Object left = new Account(), right = new Account(), monitor = new Account();
        Lock first = new ReentrantLock(), second = new ReentrantLock(true);
        Lock write = new ReentrantReadWriteLock().writeLock();
        CountDownLatch go = new CountDownLatch(1);
        Thread[] entering = {
            waiter("monitors 1", "await", () -> holding(left, () -> { go.await(); enter(right); })),
            waiter("monitors 2", "await", () -> holding(right, () -> { go.await(); enter(left); })),
            waiter("mixed 1", "await", () -> { write.lock(); go.await(); enter(monitor); }),
        };
        Thread[] locking = {
            waiter("locks 1", "await", () -> { first.lock(); go.await(); second.lock(); }),
            waiter("locks 2", "await", () -> { second.lock(); go.await(); first.lock(); }),
            waiter("mixed 2", "await", () -> holding(monitor, () -> { go.await(); write.lock(); })),
        };
        go.countDown();
        for (Thread thread : entering)
            await(thread, "enter");
        for (Thread thread : locking)
            await(thread, "lock");
    }

    /* These have been told to go on, and need their lock back. */
    static void reentries() throws Exception {
        Object monitor = new Account();
        waiter("notified", "wait", () -> holding(monitor, monitor::wait));
        waiter("notifier", "rest", () -> holding(monitor, () -> { monitor.notify(); rest(); }));
        Lock lock = new ReentrantLock();
        Condition told = lock.newCondition(), untold = lock.newCondition();
        waiter("signalled", "await", () -> { lock.lock(); told.await(); });
        waiter("condition", "await", () -> { lock.lock(); untold.await(); });
        waiter("signaller", "rest", () -> { lock.lock(); told.signal(); rest(); });
        waiter("try lock", "tryLock", () -> lock.tryLock(1, TimeUnit.HOURS));
    }

    static void readWriteLocks() throws Exception {
        ReadWriteLock shared = new ReentrantReadWriteLock(), upgraded = new ReentrantReadWriteLock();
        waiter("former reader", "rest", () -> { shared.readLock().lock(); shared.readLock().unlock(); rest(); });
        for (int i = 1; i <= 3; i++)
            waiter("reader " + i, "rest", () -> { shared.readLock().lock(); rest(); });
        waiter("writer", "lock", () -> shared.writeLock().lock());
        waiter("late reader", "lock", () -> shared.readLock().lock());
        waiter("upgrader", "lock", () -> { upgraded.readLock().lock(); upgraded.writeLock().lock(); });
        Lock abandoned = new ReentrantLock();
        start("quitter", abandoned::lock).join();
        waiter("heir", "lock", abandoned::lock);
    }

    static final CountDownLatch IN_BASE = new CountDownLatch(1), RELEASED = new CountDownLatch(1);

    static class Base {
        static final Base DEFAULT = prepare();

        static Base prepare() {
            IN_BASE.countDown();
            /* A line comes once the other thread has taken Derived, and waits for this class. */
            try {
                System.in.read();
            } catch (java.io.IOException e) {
                throw new IllegalStateException(e);
            }
            RELEASED.countDown();
            return new Derived();
        }
    }

    static class Derived extends Base {}

    static void initialisers() throws Exception {
        start("base", Base::new);
        IN_BASE.await();
        start("derived", Derived::new);
    }

    static ExecutorService pool(String name, int size) {
        int[] count = {0};
        /* A factory may well wrap what it is given. */
        return Executors.newFixedThreadPool(size, work -> new Thread(size == 1 ? work : () -> work.run(),
                                                                     name + "-" + ++count[0]));
    }

    static Thread workerOf(ExecutorService pool) throws Exception {
        return pool.submit(Thread::currentThread).get();
    }

    static void futures() throws Exception {
        ExecutorService slow = pool("slow", 2), nested = pool("nested", 1), chained = pool("chained", 1);
        Thread[] workers = {workerOf(slow), workerOf(slow), workerOf(nested), workerOf(chained)};
        Future<?> running = slow.submit(Waits::restOften);
        slow.submit(Waits::restOften);
        await(workers[0], "rest");
        await(workers[1], "rest");
        Future<?> queued = slow.submit(() -> {});
        waiter("running future", "get", running::get);
        waiter("queued future", "get", queued::get);
        nested.submit(() -> nested.submit(() -> {}).get());
        await(workers[2], "awaitDone");
        chained.submit(() -> CompletableFuture.supplyAsync(() -> 1, chained).thenApply(n -> n + 1).join());
        await(workers[3], "waitingGet");
        await(workerOf(pool("idle", 1)), "getTask");
        waiter("promise", "waitingGet", () -> new CompletableFuture<Object>().get());
    }

    static void forkJoin() throws Exception {
        ForkJoinPool pool = new ForkJoinPool(1);
        CompletableFuture<Thread> worker = new CompletableFuture<>();
        Future<?> running = pool.submit(() -> {
            Thread.currentThread().setName("forked-1");
            worker.complete(Thread.currentThread());
            return restOften();
        });
        await(worker.get(), "rest");
        FutureTask<Integer> wrapped = new FutureTask<>(() -> 1);
        pool.execute(wrapped);
        waiter("running task", "get", running::get);
        waiter("queued task", "get", pool.submit(() -> 1)::get);
        waiter("wrapped task", "get", wrapped::get);
        waiter("queued stage", "waitingGet", CompletableFuture.supplyAsync(() -> 1, pool)::get);
    }

    static void others() throws Exception {
        Thread sleeper = waiter("a name that is too long for the kernel: \u00e9\u4e16\ud83d\ude00", "rest", Waits::rest);
        renamed = waiter("unnamed", "rest", Waits::rest);
        waiter("join", "join", sleeper::join);
        waiter("timed join", "join", () -> sleeper.join(HOUR));
        Object monitor = new Account();
        waiter("wait", "wait", () -> holding(monitor, monitor::wait));
        waiter("latch", "await", () -> new CountDownLatch(3).await());
        waiter("semaphore", "acquire", () -> new Semaphore(0).acquire());
        waiter("barrier", "await", () -> new CyclicBarrier(2).await());
        waiter("take", "take", () -> new LinkedBlockingQueue<Object>().take());
        BlockingQueue<Object> full = new ArrayBlockingQueue<>(1);
        full.add(1);
        waiter("put", "put", () -> full.put(2));
        waiter("hand over", "put", () -> new SynchronousQueue<Object>().put(1));
        waiter("park", "park", () -> { while (true) LockSupport.park(); });
        child = new ProcessBuilder("sleep", "3600").start();
        waiter("child", "waitFor", child::waitFor);
    }

    static String quoted(String text) {
        StringBuilder json = new StringBuilder("\"");
        for (char unit : text.toCharArray())
            json.append(String.format("\\u%04x", (int) unit));
        return json + "\"";
    }

    static void report() {
        StringJoiner owners = new StringJoiner(",", "{", "}"), deadlocked = new StringJoiner(",", "[", "]");
        for (ThreadInfo info : BEAN.dumpAllThreads(false, false)) {
            String owner = info.getLockOwnerName();
            owners.add(quoted(info.getThreadName()) + ":" + (owner == null ? "null" : quoted(owner)));
        }
        for (ThreadInfo info : BEAN.getThreadInfo(BEAN.findDeadlockedThreads()))
            deadlocked.add(quoted(info.getThreadName()));
        /* Last, since to use a pointer mends it. */
        System.gc();
        FILLER.clear();
        System.gc();
        /* What the objects have left behind is out of date now, and then overwritten. */
        renamed.setName("caf\u00e9");
        for (int i = 0; i < 2000; i++)
            BALLAST.add(new byte[10_000]);
        Runtime runtime = Runtime.getRuntime();
        System.out.println("{\"owners\":" + owners + ",\"deadlocked\":" + deadlocked + ",\"used\":" +
                           (runtime.totalMemory() - runtime.freeMemory()) + "}");
    }

    static final List<byte[]> BALLAST = new ArrayList<>();

    public static void main(String[] arguments) throws Exception {
        monitors();
        deadlocks();
        reentries();
        readWriteLocks();
        futures();
        forkJoin();
        others();
        initialisers();
        System.out.println("{}");
        RELEASED.await();
        report();
        System.in.read();
        for (int i = 0;; i++) {
            BALLAST.set(i % BALLAST.size(), new byte[10_000]);
            if (i % 3000 == 0)
                System.gc();
        }
    }
}
