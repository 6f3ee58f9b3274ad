import java.lang.foreign.*;
import java.lang.invoke.*;

/** Rests in a comparator that the C library's qsort() has called. It is run from its source. */
public class Upcall {
    static int compare(MemorySegment left, MemorySegment right) {
        Account.rest(true);
        return 0;
    }

    static void sort() throws Throwable {
        Linker linker = Linker.nativeLinker();
        ValueLayout address = ValueLayout.ADDRESS, size = ValueLayout.JAVA_LONG;
        FunctionDescriptor comparison = FunctionDescriptor.of(ValueLayout.JAVA_INT, address, address);
        MethodHandle compare =
                MethodHandles.lookup().findStatic(Upcall.class, "compare", comparison.toMethodType());
        linker.downcallHandle(linker.defaultLookup().find("qsort").get(),
                        FunctionDescriptor.ofVoid(address, size, size, address))
                .invoke(Arena.global().allocate(8), 2L, 4L,
                        linker.upcallStub(compare, comparison, Arena.global()));
    }

    public static void main(String[] arguments) throws Throwable {
        new Thread(() -> {
            try {
                Account.await("main");
            } catch (InterruptedException unexpected) {
                return;
            }
            Account.print();
            Account.parkForEver();
        }, "printer").start();
        sort();
    }
}
