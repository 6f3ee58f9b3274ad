import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.concurrent.locks.LockSupport;

/** Collects each thread's own account of its stack, and prints them as a line of JSON. */
final class Account {
    private static final Map<String, String> stacks = new TreeMap<>();

    static String quoted(String text) {
        if (text == null) return "null";
        StringBuilder result = new StringBuilder("\"");
        for (char unit : text.toCharArray()) result.append(String.format("\\u%04x", (int) unit));
        return result.append('"').toString();
    }

    static void record(Throwable here) {
        StringJoiner frames = new StringJoiner(",", "[", "]");
        for (StackTraceElement frame : here.getStackTrace())
            frames.add("[" + quoted(frame.getClassName() + "." + frame.getMethodName()) + ","
                    + quoted(frame.getFileName()) + "," + Math.max(frame.getLineNumber(), 0) + "]");
        synchronized (stacks) {
            stacks.put(Thread.currentThread().getName(), frames.toString());
            stacks.notifyAll();
        }
    }

    static void parkForEver() {
        for (;;) LockSupport.park();
    }

    /** The compilers are told not to inline it, so its callers do not change when it is meant. */
    static void rest(boolean isMeant) {
        if (isMeant) { record(new Throwable()); parkForEver(); }
    }

    static void await(String name) throws InterruptedException {
        synchronized (stacks) {
            while (!stacks.containsKey(name)) stacks.wait();
        }
    }

    static void print() {
        StringJoiner all = new StringJoiner(",", "{", "}");
        synchronized (stacks) {
            stacks.forEach((name, frames) -> all.add(quoted(name) + ":" + frames));
        }
        System.out.println(all);
    }
}
