// Two loaders in ConcurrentHashMap.computeIfAbsent() each look up the other's key.
// verdict: deadlock
// cause: cycle
// says: ConcurrentHashMap\$ReservationNode
// jdk: 25
package java_cache_loads_each_other;

import java.util.*;
import java.util.concurrent.*;

class Main {
    static final Map<String, String> CACHE = new ConcurrentHashMap<>(64);
    static final Phaser BOTH = new Phaser(2);

    static String load(String key) {
        BOTH.arriveAndAwaitAdvance();
        return CACHE.computeIfAbsent(key.equals("a") ? "b" : "a", other -> other); // <- here
    }

    public static void main(String[] arguments) {
        new Thread(() -> CACHE.computeIfAbsent("a", Main::load)).start();
        System.out.println("{}");
        CACHE.computeIfAbsent("b", Main::load);
    }
}
