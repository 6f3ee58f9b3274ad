// waitFor() comes before anything reads the child's output, and the pipe is full.
// verdict: deadlock
// cause: cycle
// says: room in a pipe
// jdk: 21
package java_child_output_unread;

class Main {
    public static void main(String[] arguments) throws Exception {
        Process export = new ProcessBuilder("seq", "1000000").start();
        System.out.println("{}");
        export.waitFor(); // <- here
    }
}
