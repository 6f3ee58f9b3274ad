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

    public static void main(String[] arguments) throws Exception {
        if (arguments[0].equals("mutex"))
            mutex(arguments[1]);
        else if (arguments[0].equals("fill"))
            fillHeap();
        else
            rest(arguments[0].equals("handler"));
    }
}
