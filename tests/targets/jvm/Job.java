import java.util.StringJoiner;

/** Prints its own stack and blocks. */
public class Job {
    static String ownStack() {
        StringJoiner frames = new StringJoiner(",", "[", "]");
        StackTraceElement[] calls = new Throwable().getStackTrace();
        for (int i = 1; i < calls.length; i++)
            frames.add("[\"Job." + calls[i].getMethodName() + "\"," + calls[i].getLineNumber() + "]");
        return frames.toString();
    }

    static void inner() throws Exception { System.out.println(ownStack()); System.in.read(); }

    public static void main(String[] arguments) throws Exception {
        inner();
    }
}
