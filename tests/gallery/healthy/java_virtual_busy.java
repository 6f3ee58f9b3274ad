// Many virtual threads on two carriers take turns with a monitor and a lock.
// jdk: 25 -Djdk.virtualThreadScheduler.parallelism=2
package java_virtual_busy;

import java.util.concurrent.*;
import java.util.concurrent.locks.*;

class Main {
    static final Object MONITOR = new Object();
    static final Lock LOCK = new ReentrantLock();

    static Object handle() throws InterruptedException {
        synchronized (MONITOR) {
            LOCK.lock();
        }
        try {
            Thread.sleep(1);
            return null;
        } finally {
            LOCK.unlock();
        }
    }

    public static void main(String[] arguments) throws Exception {
        System.out.println("{}");
        while (true) {
            try (ExecutorService requests = Executors.newVirtualThreadPerTaskExecutor()) {
                for (int i = 0; i < 200; i++)
                    requests.submit(Main::handle);
            }
        }
    }
}
