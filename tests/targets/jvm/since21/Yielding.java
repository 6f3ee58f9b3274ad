import java.util.concurrent.CountDownLatch;

/** Two virtual threads that yield at each depth, in turn. */
public class Yielding {
    static final CountDownLatch started = new CountDownLatch(1);
    static int sum;

    static void inner(int a, int b, int c, int d, int e, int f, int g, int onTheStack) {
        Thread.yield();
        for (int i = 0; i < 200; i++) sum += i ^ a;
        Thread.yield();
    }

    static void middle(int round) {
        inner(round, 1, 2, 3, 4, 5, 6, 7);
        Thread.yield();
    }

    static void outer(int round) {
        middle(round);
        Thread.yield();
        middle(round);
    }

    static void repeat() {
        for (int round = 0;; round++) {
            outer(round);
            if (round == 3_000) started.countDown();
        }
    }

    public static void main(String[] arguments) throws InterruptedException {
        Thread.ofVirtual().start(Yielding::repeat);
        Thread second = Thread.ofVirtual().start(Yielding::repeat);
        started.await();
        System.out.println("{}");
        second.join();
    }
}
