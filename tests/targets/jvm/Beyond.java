import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.*;

/** Deadlocks that are only half Java's, rest, and deaths. The argument says which. */
public class Beyond {
    static class Ledger {
        @Override
        public synchronized String toString() {
            return "ledger";
        }
    }

    static final Object LEDGER = new Ledger();
    static volatile Object kept;

    static native void lockNatively();

    /** Takes the monitor in a new thread, which does the work once the caller wants that too. */
    public static Object provoke(Runnable work) throws InterruptedException {
        Thread victim = Thread.currentThread();
        CountDownLatch taken = new CountDownLatch(1);
        new Thread(() -> {
            synchronized (LEDGER) {
                taken.countDown();
                while (victim.getState() != Thread.State.BLOCKED)
                    Thread.yield();
                work.run();
            }
        }, "auditor").start();
        taken.await();
        return LEDGER;
    }

    static void mutex(String library) throws InterruptedException {
        System.load(library);
        lockNatively();
        provoke(Beyond::lockNatively);
        System.out.println("{}");
        synchronized (LEDGER) {
            kept = null;
        }
    }

    static void rest(boolean handlesSignal) throws Exception {
        CountDownLatch told = new CountDownLatch(1);
        if (handlesSignal) {
            Class<?> signal = Class.forName("sun.misc.Signal"), handler = Class.forName("sun.misc.SignalHandler");
            Object proxy = java.lang.reflect.Proxy.newProxyInstance(Beyond.class.getClassLoader(),
                new Class<?>[] {handler}, (self, method, values) -> { told.countDown(); return null; });
            signal.getMethod("handle", signal, handler)
                .invoke(null, signal.getConstructor(String.class).newInstance("TERM"), proxy);
        }
        System.gc();
        System.out.println("{}");
        told.await();
    }

    static void fillHeap() throws Exception {
        System.out.println("{}");
        System.in.read();
        for (List<long[]> cache = new ArrayList<>();;)
            cache.add(new long[100_000]);
    }

    /** The JVM ends by itself, once the worker has had no work for a day. */
    static void linger() throws Exception {
        new ThreadPoolExecutor(0, 1, 1, TimeUnit.DAYS, new SynchronousQueue<>()).submit(() -> 1).get();
        System.out.println("{}");
    }

    /** Most of the heap is in use, but the collections are only asked for. */
    static void collect() {
        List<long[]> cache = new ArrayList<>();
        kept = cache;
        while (cache.size() < 3200)
            cache.add(new long[1024]);
        for (int i = 0;; i++) {
            System.gc();
            if (i == 5)
                System.out.println("{}");
        }
    }

    public static void main(String[] arguments) throws Exception {
        if (arguments[0].equals("mutex"))
            mutex(arguments[1]);
        else if (arguments[0].equals("fill"))
            fillHeap();
        else if (arguments[0].equals("linger"))
            linger();
        else if (arguments[0].equals("collect"))
            collect();
        else
            rest(arguments[0].equals("handler"));
    }
}
