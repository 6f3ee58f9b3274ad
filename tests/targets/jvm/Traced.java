import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;

/** Makes a known number of system calls from known lines, once it is told to. */
public class Traced {
    static int line() {
        return new Throwable().getStackTrace()[1].getLineNumber();
    }

    static int fill(FileOutputStream sink) throws IOException {
        for (int i = 0; i < 400; i++) sink.write(1); return line();
    }

    static int miss() {
        for (int i = 0; i < 37; i++) new File("/no-such-file").exists(); return line();
    }

    public static void main(String[] arguments) throws IOException {
        FileOutputStream sink = new FileOutputStream("/dev/null");
        System.out.println("{\"tid\": " + Bridge.tid() + "}");
        System.in.read();
        System.out.println("{\"Traced.fill\": " + fill(sink) + ", \"Traced.miss\": " + miss() + "}");
    }
}
