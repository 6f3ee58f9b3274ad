// A server with no clients, whose main() waits for its shutdown hook.
package java_server_idle;

import com.sun.net.httpserver.HttpServer;
import java.net.*;
import java.util.concurrent.*;

class Main {
    public static void main(String[] arguments) throws Exception {
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.start();
        CountDownLatch stopped = new CountDownLatch(1);
        Runtime.getRuntime().addShutdownHook(new Thread(stopped::countDown));
        System.out.println("{}");
        stopped.await();
    }
}
