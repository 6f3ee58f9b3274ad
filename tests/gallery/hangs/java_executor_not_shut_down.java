// main() has returned, but nobody has shut the executor down.
// verdict: stuck
// cause: no-waker
// says: shutdown\(\)
package java_executor_not_shut_down;

import java.util.concurrent.*;

class Main {
    public static void main(String[] arguments) throws Exception {
        Executors.newFixedThreadPool(2).submit(() -> "report").get();
        System.out.println("{}");
    }
}
