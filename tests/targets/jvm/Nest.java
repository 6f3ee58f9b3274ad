import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.nio.channels.Selector;
import java.util.Collections;
import java.util.function.Consumer;

/** One resting thread for each kind of frame. With -Xbatch, the counts decide what is compiled. */
public class Nest {
    static final int FOR_C1 = 600, FOR_C2 = 30_000, FOR_OSR = 300_000;
    static final Object held = new Object();

    interface Task {
        void run() throws Throwable;
    }

    static class Inner {
        Inner() {
            größe𝔸(
                    1,
                    Math.abs(2));
        }

        void größe𝔸(int one, int two) {
            Account.rest(true);
        }
    }

    static class Initialised {
        static int value = 1;

        static {
            Account.rest(true);
        }
    }

    static class Shape {
        void draw(boolean rests) {
            Account.rest(rests);
        }
    }

    public static class LateShape extends Shape {
        void draw(boolean rests) {}
    }

    static void plain() {
        Account.rest(true);
    }

    static void leaf(boolean rests) {
        Account.rest(rests);
    }

    static void middle(boolean rests) {
        leaf(rests);
    }

    static void hot(boolean rests) {
        middle(rests);
    }

    static void warmLeaf(boolean rests) {
        Account.rest(rests);
    }

    static void warm(boolean rests) {
        warmLeaf(rests);
    }

    static void loop() {
        // A branch that is new to the compiled code would send it back to the interpreter.
        boolean[] rests = {false, true};
        for (int i = 0;; i++)
            Account.rest(rests[i / FOR_OSR]);
    }

    static void paint(Shape shape, boolean rests) {
        shape.draw(rests);
    }

    static void enter(Object monitor) {
        synchronized (monitor) {
            Account.rest(false);
        }
    }

    static void recurse(int depth) {
        if (depth > 0)
            recurse(depth - 1);
        Account.rest(true);
    }

    static void repeat(int count, Consumer<Boolean> body) {
        for (int i = 0; i <= count; i++)
            body.accept(i == count);
    }

    static Thread launch(String name, Task task) {
        Thread thread = new Thread(() -> {
            try {
                task.run();
            } catch (Throwable failure) {
                failure.printStackTrace();
                System.exit(1);
            }
        }, name);
        thread.start();
        return thread;
    }

    static void scene(String name, Task task) throws InterruptedException {
        launch(name, task);
        Account.await(name);
    }

    public static void main(String[] arguments) throws Exception {
        scene("names", () -> Collections.singleton(1).forEach(item -> new Inner()));
        scene("initialiser", () -> Initialised.value++);
        scene("reflection", () -> Nest.class.getDeclaredMethod("plain").invoke(null));
        scene("handle", () -> MethodHandles.lookup()
                .findStatic(Nest.class, "plain", MethodType.methodType(void.class)).invoke());
        scene("recursion", () -> recurse(900));
        scene("c1", () -> repeat(FOR_C1, Nest::warm));
        scene("c2", () -> repeat(FOR_C2, Nest::hot));
        scene("osr", Nest::loop);
        Shape shape = new Shape();
        scene("deoptimized", () -> repeat(FOR_C2, rests -> paint(shape, rests)));
        Class.forName("Nest$LateShape").getConstructor().newInstance();
        scene("jni", () -> Bridge.callBack(() -> Bridge.callBack(Nest::plain)));
        scene("wrapper", () -> repeat(FOR_C2, rests -> Bridge.callBack(() -> Account.rest(rests))));
        // A thread in a timed epoll_wait() is not stopped, so its frame pointer is not known.
        launch("selector", () -> Selector.open().select(3_600_000));
        Bridge.callBackOnNewThread(Nest::plain);
        Account.await("attached");
        synchronized (held) {
            Object[] monitors = {new Object(), held};
            Thread blocked = launch("stub", () -> {
                for (int i = 0;; i++)
                    enter(monitors[i / FOR_C2]);
            });
            while (!isBlockedIn(blocked, "enter"))
                Thread.sleep(1);
            Account.print();
            System.in.read();
        }
        System.exit(0);
    }

    static boolean isBlockedIn(Thread thread, String method) {
        return thread.getState() == Thread.State.BLOCKED
                && thread.getStackTrace()[0].getMethodName().equals(method)
                && thread.getState() == Thread.State.BLOCKED;
    }
}
