import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.ReentrantLock;

/** A little of everything that the plugin reads. */
public class Subject {
    static void settle(String name, Nest.Task task) {
        Thread thread = Nest.launch(name, task);
        while (thread.getState() == Thread.State.RUNNABLE)
            Thread.yield();
    }

    public static void main(String[] arguments) throws Exception {
        Nest.scene("compiled", () -> Nest.repeat(Nest.FOR_C2, Nest::hot));
        Nest.scene("initialiser", () -> Nest.Initialised.value++);
        ReentrantLock lock = new ReentrantLock();
        lock.lock();
        synchronized (Nest.held) {
            settle("monitor", () -> Nest.enter(Nest.held));
            settle("lock \u263a", lock::lock);
            settle("future", new FutureTask<>(() -> 1)::get);
            settle("join", Thread.currentThread()::join);
            System.out.println("{}");
            System.in.read();
        }
        System.exit(0);
    }
}
