/** One short thread after another, which reuse each other's stacks and records. */
public class Fleeting {
    public static void main(String[] arguments) throws InterruptedException {
        for (int i = 0; i < 20; i++) {
            Thread thread = new Thread(new Runnable() {
                public void run() {
                    Traced.miss();
                }
            });
            thread.start();
            thread.join();
        }
    }
}
