// A static initialiser runs a parallel stream, whose workers need the class for its lambda.
// verdict: deadlock
// cause: cycle
// says: the initialisation of the class Main\$Tables
// jdk: 11 -Djava.util.concurrent.ForkJoinPool.common.parallelism=2
package java_stream_in_initialiser;

import java.util.concurrent.*;
import java.util.stream.IntStream;

class Main {
    static final CountDownLatch FORKED = new CountDownLatch(1);

    static int weigh(int row) {
        if (Thread.currentThread() instanceof ForkJoinWorkerThread) {
            FORKED.countDown();
            return Tables.square(row); // <- here
        }
        while (FORKED.getCount() > 0)
            Thread.yield();
        return row;
    }

    static class Tables {
        static final int SUM = IntStream.range(0, 1000).parallel().map(Main::weigh).sum(); // <- here

        static int square(int row) {
            return row * row;
        }
    }

    public static void main(String[] arguments) {
        System.out.println("{}");
        System.out.println(Tables.SUM);
    }
}
