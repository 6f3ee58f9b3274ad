import java.util.concurrent.CountDownLatch;

/** As many resting threads as the argument says, each 30 calls deep. */
public class Crowd {
    static void descend(int depth, CountDownLatch arrived) {
        if (depth > 0) descend(depth - 1, arrived);
        arrived.countDown();
        Account.parkForEver();
    }

    public static void main(String[] arguments) throws Exception {
        int count = Integer.parseInt(arguments[0]);
        CountDownLatch arrived = new CountDownLatch(count);
        for (int i = 0; i < count; i++)
            new Thread(() -> descend(30, arrived), "worker-" + i).start();
        arrived.await();
        System.out.println("{}");
    }
}
