// Compiled counted loops do not look for a safepoint under the Serial collector, so one collection
// stops every other thread until they end. jstack hangs too.
// verdict: blocked
// cause: spin
// says: "checksum"
// says: safepoint
// jdk: 17 -XX:+UseSerialGC -XX:-TieredCompilation -Xbatch
package java_loop_without_safepoint;

class Main {
    static volatile long result;

    static long checksum(int rounds) {
        long sum = 1; // <- here
        for (int i = 0; i < rounds; i++) { // <- here
            for (int j = 0; j < rounds; j++) { // <- here
                for (int k = 0; k < rounds; k++) // <- here
                    sum = sum * 31 + (sum >>> 7 ^ k); // <- here
            }
        }
        return sum; // <- here
    }

    public static void main(String[] arguments) throws Exception {
        for (int i = 0; i < 20_000; i++)
            result = checksum(4);
        System.out.println("{}");
        new Thread(() -> result = checksum(Integer.MAX_VALUE), "checksum").start();
        while (true) {
            Thread.sleep(20);
            System.gc();
        }
    }
}
