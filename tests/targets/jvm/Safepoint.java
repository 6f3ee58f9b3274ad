import java.util.concurrent.CountDownLatch;

/** Compiled counted loops do not look for a pending safepoint under the Serial collector. */
public class Safepoint {
    static volatile long result;

    static long count(int rounds) {
        long sum = 1;
        for (int i = 0; i < rounds; i++) {
            for (int j = 0; j < rounds; j++) {
                for (int k = 0; k < rounds; k++)
                    sum = sum * 31 + (sum >>> 7 ^ k);
            }
        }
        return sum;
    }

    public static void main(String[] arguments) throws Exception {
        for (int i = 0; i < 20_000; i++)
            result = count(4);
        CountDownLatch counting = new CountDownLatch(1);
        new Thread(() -> {
            counting.countDown();
            result = count(Integer.MAX_VALUE);
        }, "counter").start();
        System.out.println("{}");
        counting.await();
        while (true)
            System.gc();
    }
}
