import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.Arrays;
import java.util.function.IntUnaryOperator;

/**
 * Runs Work for ever, loaded anew now and then, so that it keeps going from the interpreter through
 * both compilers. A line of Work names each method that it calls, and no two callers share a callee
 * but for the recursion. So a stack with a frame too many or too few does not fit this text.
 */
public class Busy {
    static class Loader extends URLClassLoader {
        Loader() {
            super(new URL[] {Busy.class.getProtectionDomain().getCodeSource().getLocation()});
        }

        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            Class<?> known = findLoadedClass(name);
            if (known != null) return known;
            return name.startsWith("Busy$Work") ? findClass(name) : super.loadClass(name, resolve);
        }
    }

    public static void through(Runnable task) {
        Bridge.callBack(task);
    }

    public static class Work implements Runnable {
        interface Shape {
            int area(int size);
        }

        abstract static class Base implements Shape {
            abstract int edge(long a, double b, int c, Object d, int e, int f, int g, long h);
        }

        static class Square extends Base {
            public int area(int size) {
                return squared(size);
            }

            int edge(long a, double b, int c, Object d, int e, int f, int g, long h) {
                return c + g;
            }
        }

        static class Circle extends Base {
            public int area(int size) {
                return (int) (Math.sin(size) * Math.log(size + 1.0));
            }

            int edge(long a, double b, int c, Object d, int e, int f, int g, long h) {
                return (int) (b % 3.5);
            }
        }

        static class Line extends Base {
            public int area(int size) {
                return 0;
            }

            int edge(long a, double b, int c, Object d, int e, int f, int g, long h) {
                return (int) (a + h);
            }
        }

        static final MethodHandle HANDLE = find();
        final Base[] shapes = {new Square(), new Circle(), new Line()};
        final Object[] kept = new Object[2000];
        final int[] numbers = new int[300];
        final IntUnaryOperator operator = Work::applyAsInt;
        final Runnable callee = new Runnable() {
            public void run() {
                calledBack();
            }
        };
        int sum;

        static MethodHandle find() {
            try {
                MethodType type = MethodType.methodType(int.class, int.class);
                return MethodHandles.lookup().findStatic(Work.class, "invokeExact", type);
            } catch (ReflectiveOperationException failure) {
                throw new AssertionError(failure);
            }
        }

        static int squared(int value) {
            return value * value;
        }

        static int applyAsInt(int value) {
            return value ^ value >>> 3;
        }

        static int invokeExact(int value) {
            return value + 7;
        }

        static int fibonacci(int n) {
            return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
        }

        void calledBack() {
            sum++;
        }

        void dispatch(int i) {
            for (Shape shape : shapes)
                sum += shape.area(i);
            for (Base shape : shapes)
                sum += shape.edge(i, i, i, this, i, i, i, i);
        }

        void allocate(int i) {
            kept[i % kept.length] = new byte[i % 2000];
            kept[i * 7 % kept.length] = new Object[] {this, shapes};
        }

        void copy(int i) {
            System.arraycopy(numbers, 1, numbers, 0, 200 + i % 90);
            System.arraycopy(kept, 1, kept, 0, 20);
            Arrays.fill(numbers, i);
            sum += Integer.toString(i).indexOf("12");
        }

        int choose(int i) {
            switch (i % 24) {
                case 0: return 3; case 1: return sum; case 2: return i; case 3: return -i;
                case 4: return 9; case 5: return i * i; case 6: return 1; case 7: return i / 3;
                case 8: return 4; case 9: return sum + 1; case 10: return 8; case 11: return ~i;
                case 12: return 5; case 13: return sum - i; case 14: return 2; case 15: return i | 5;
                case 16: return 6; case 17: return sum * 3; case 18: return 7; case 19: return i & 9;
                default: return 0;
            }
        }

        void fail(int i) {
            if (i % 64 == 0)
                throw new IllegalStateException();
        }

        synchronized void relay(int i) {
            fail(i);
        }

        int length(int[] array) {
            return array.length;
        }

        void recover(int i) {
            try {
                relay(i);
                sum += length(i % 4096 == 4095 ? null : numbers);
            } catch (IllegalStateException | NullPointerException expected) {
                sum--;
            }
        }

        void surprise(int i) {
            if (i % 30_011 == 30_010)
                sum /= i;
        }

        void round(int i) throws Throwable {
            sum += fibonacci(6);
            dispatch(i);
            allocate(i);
            copy(i);
            sum += choose(i);
            recover(i);
            surprise(i);
            sum += operator.applyAsInt(i);
            sum += (int) HANDLE.invokeExact(i);
            if (i % 8 == 0)
                through(callee);
        }

        public void run() {
            try {
                for (int i = 0, rounds = Integer.getInteger("rounds", 400_000); i < rounds; i++)
                    round(i);
            } catch (Throwable failure) {
                throw new AssertionError(failure);
            }
        }
    }

    public static void main(String[] arguments) throws Exception {
        Bridge.trapSignal();
        System.out.println("{\"tid\": " + Bridge.tid() + "}");
        for (;;) {
            Loader loader = new Loader();
            Object work = loader.loadClass("Busy$Work").getConstructor().newInstance();
            ((Runnable) work).run();
            loader.close();
        }
    }
}
