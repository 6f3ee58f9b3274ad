import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.concurrent.*;
import java.util.concurrent.locks.*;

/** Virtual threads in each kind of wait. The account has each one's own getStackTrace(). */
public class Virtual {
    interface Job {
        void run() throws Exception;
    }

    static final List<Thread> THREADS = new CopyOnWriteArrayList<>();
    static final CountDownLatch NEVER = new CountDownLatch(2);
    static volatile Object garbage;

    static Runnable runnable(Job job) {
        return () -> {
            THREADS.add(Thread.currentThread());
            try {
                job.run();
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        };
    }

    static boolean waitsIn(Thread thread, String method) {
        for (StackTraceElement frame : thread.getStackTrace()) {
            if (frame.getMethodName().equals(method))
                return thread.getState() != Thread.State.RUNNABLE;
        }
        return false;
    }

    static Thread await(Thread thread, String method) throws InterruptedException {
        while (!waitsIn(thread, method))
            Thread.sleep(1);
        return thread;
    }

    static Thread waiter(String name, String method, Job job) throws InterruptedException {
        return await(Thread.ofVirtual().name(name).start(runnable(job)), method);
    }

    static void rest() throws InterruptedException {
        NEVER.await();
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

    static void descend(int depth, Job job) throws Exception {
        if (depth == 0)
            job.run();
        else
            descend(depth - 1, job);
    }

    /* Frames go into a new chunk if the last is too small, or a collection has seen it. */
    static void inStages(Job last) throws Exception {
        descend(20, () -> { Thread.yield(); System.gc(); descend(40, () -> { Thread.yield(); descend(80, last); }); });
    }

    /* No thread leaves its carrier in here. */
    static class Pinning {
        static {
            try {
                rest();
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        }
    }

    static void stacks() throws Exception {
        waiter("chained", "rest", () -> inStages(Virtual::rest));
        waiter("pinned", "rest", () -> inStages(() -> { Thread.yield(); new Pinning(); }));
        waiter("compiled", "rest", () -> {
            for (int i = 0; i < 3000; i++)
                descend(10, i % 100 == 0 ? Thread::yield : () -> {});
            inStages(Virtual::rest);
        });
        waiter("sleeper", "sleep", () -> Thread.sleep(3_600_000));
        ExecutorService executor = Executors.newThreadPerTaskExecutor(Thread.ofVirtual().name("task-", 1).factory());
        garbage = executor;
        int before = THREADS.size();
        for (int i = 0; i < 20; i++)
            executor.execute(runnable(Virtual::rest));
        ExecutorService pool = Executors.newFixedThreadPool(1, Thread.ofVirtual().name("pooled").factory());
        pool.execute(runnable(Virtual::rest));
        while (THREADS.size() < before + 21)
            Thread.sleep(1);
        for (Thread thread : THREADS.subList(before, before + 21))
            await(thread, "rest");
    }

    /* By reflection, since it is a preview that differs between releases. */
    static void scope() throws Exception {
        Class<?> type = Class.forName("java.util.concurrent.StructuredTaskScope");
        Object scope = type.isInterface() ? type.getMethod("open").invoke(null) : type.getConstructor().newInstance();
        CompletableFuture<Thread> subtask = new CompletableFuture<>();
        type.getMethod("fork", Callable.class).invoke(scope, Executors.callable(runnable(() -> {
            Thread.currentThread().setName("subtask");
            subtask.complete(Thread.currentThread());
            rest();
        })));
        await(subtask.get(), "rest");
    }

    static void locks() throws Exception {
        Lock first = new ReentrantLock(), second = new ReentrantLock(), kept = new ReentrantLock();
        CountDownLatch go = new CountDownLatch(1);
        Thread one = waiter("locks 1", "await", () -> { first.lock(); go.await(); second.lock(); });
        Thread two = waiter("locks 2", "await", () -> { second.lock(); go.await(); first.lock(); });
        go.countDown();
        await(one, "lock");
        await(two, "lock");
        Thread keeper = waiter("keeper", "rest", () -> { kept.lock(); rest(); });
        await(Thread.ofPlatform().name("wants lock").start(kept::lock), "lock");
        await(Thread.ofPlatform().name("joins").start(() -> {
            try {
                keeper.join();
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        }), "join");
    }

    static void monitors() throws Exception {
        Object thin = new Object(), left = new Object(), right = new Object(), quiet = new Object();
        waiter("monitor holder", "rest", () -> holding(thin, Virtual::rest));
        await(Thread.ofPlatform().name("wants monitor").start(() -> enter(thin)), "enter");
        CountDownLatch go = new CountDownLatch(1);
        Thread one = waiter("monitors 1", "await", () -> holding(left, () -> { go.await(); enter(right); }));
        Thread two = waiter("monitors 2", "await", () -> holding(right, () -> { go.await(); enter(left); }));
        go.countDown();
        await(one, "enter");
        await(two, "enter");
        waiter("unnotified", "wait", () -> holding(quiet, quiet::wait));
    }

    static Field field(String owner, String name) throws Exception {
        Field field = Class.forName(owner).getDeclaredField(name);
        field.setAccessible(true);
        return field;
    }

    /* Its outer frames are then out of reach, as if their chunk could not be read. */
    static void sever(Thread thread) throws Exception {
        Object continuation = field("java.lang.VirtualThread", "cont").get(thread);
        Object chunk = field("jdk.internal.vm.Continuation", "tail").get(continuation);
        field("jdk.internal.vm.StackChunk", "parent").set(chunk, null);
    }

    public static void main(String[] arguments) throws Exception {
        stacks();
        scope();
        locks();
        monitors();
        StringJoiner account = new StringJoiner(",", "{", "}");
        for (Thread thread : new ArrayList<>(THREADS)) {
            StringJoiner frames = new StringJoiner(",", "[", "]");
            for (StackTraceElement frame : thread.getStackTrace())
                frames.add(String.format("[\"%s.%s\",\"%s\",%d]", frame.getClassName(), frame.getMethodName(),
                                         frame.getFileName(), Math.max(frame.getLineNumber(), 0)));
            account.add("\"" + thread.getName() + "\":" + frames);
        }
        System.gc();
        System.out.println(account);
        System.in.read();
        sever(THREADS.get(0));
        System.out.println("{}");
        System.in.read();
    }
}
