import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;

/** Lives on signals and timed waits, and counts each round that goes right and each that does not. */
public class Unharmed {
    static final int MILLISECONDS = 15;
    static final AtomicIntegerArray rounds = new AtomicIntegerArray(5);
    static final AtomicInteger faults = new AtomicInteger();
    static volatile int[] array;

    static void repeat(int index, Callable<Boolean> round) {
        Nest.launch("round-" + index, () -> {
            for (;; rounds.incrementAndGet(index))
                if (!round.call()) faults.incrementAndGet();
        });
    }

    static boolean lastsItsTime(Nest.Task wait) {
        long start = System.nanoTime();
        try {
            wait.run();
        } catch (Throwable failure) {
            return false;
        }
        return System.nanoTime() - start >= (MILLISECONDS - 2) * 1_000_000L;
    }

    static int deepen(int depth) {
        return deepen(depth + 1) + 1;
    }

    /** Each is a SIGSEGV to the JVM. */
    static boolean throwsAsItShould() {
        int caught = 0;
        for (int i = 0; i < 100; i++) {
            try {
                caught -= array.length;
            } catch (NullPointerException expected) {
                caught++;
            }
        }
        try {
            return deepen(0) < 0;
        } catch (StackOverflowError expected) {
            return caught == 100;
        }
    }

    public static void main(String[] arguments) throws Exception {
        Object monitor = new Object();
        java.nio.channels.Selector selector = java.nio.channels.Selector.open();
        repeat(0, Unharmed::throwsAsItShould);
        repeat(1, () -> lastsItsTime(() -> Thread.sleep(MILLISECONDS)));
        repeat(2, () -> lastsItsTime(() -> { synchronized (monitor) { monitor.wait(MILLISECONDS); } }));
        repeat(3, () -> lastsItsTime(() -> selector.select(MILLISECONDS)));
        repeat(4, () -> lastsItsTime(() -> { System.gc(); Thread.sleep(MILLISECONDS); }));
        do
            System.out.println("{\"faults\": " + faults + ", \"rounds\": " + rounds + "}");
        while (System.in.read() >= 0);
    }
}
