// System.exit() is called under a lock that a shutdown hook needs.
// verdict: deadlock
// cause: cycle
// says: "flush-journal"
package java_exit_under_lock;

class Main {
    static synchronized void flush() {} // <- here

    static synchronized void giveUp() {
        System.out.println("{}");
        System.exit(1); // <- here
    }

    public static void main(String[] arguments) {
        Runtime.getRuntime().addShutdownHook(new Thread(Main::flush, "flush-journal"));
        giveUp();
    }
}
