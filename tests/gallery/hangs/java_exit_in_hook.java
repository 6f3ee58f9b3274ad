// A shutdown hook calls System.exit(), which waits for the shutdown that is waiting for the hook.
// verdict: deadlock
// cause: cycle
// says: the class Shutdown
// jdk: 21
package java_exit_in_hook;

class Main {
    static void stopServer() {
        System.out.println("{}");
        System.exit(0); // <- here
    }

    public static void main(String[] arguments) {
        Runtime.getRuntime().addShutdownHook(new Thread(Main::stopServer, "stop-server"));
    }
}
