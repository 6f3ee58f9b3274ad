// A cache without a bound has filled the heap, and the errors are swallowed.
// verdict: starved
// cause: heap
// says: objects take \d+ of 32 MB
// jdk: 17 -XX:+UseSerialGC -XX:+UsePerfData -XX:+PerfDisableSharedMem
package java_heap_leak;

class Main {
    static Object[] cache;

    public static void main(String[] arguments) {
        System.out.println("{}");
        while (true) {
            try {
                cache = new Object[] {cache, new long[4]};
            } catch (OutOfMemoryError ignored) {
                continue;
            }
        }
    }
}
