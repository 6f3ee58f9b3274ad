// Every worker reads from a backend that never answers, and has no timeout. The pool would grow to 50,
// but its queue has no bound.
// verdict: starved
// cause: pool
// says: all 3 are taken, and 7 more wait
// says: never grows
package java_pool_silent_backend;

import java.io.*;
import java.net.*;
import java.util.*;
import java.util.concurrent.*;

class Main {
    static int fetchPrice(SocketAddress backend) throws IOException {
        try (Socket socket = new Socket()) {
            socket.connect(backend);
            return socket.getInputStream().read(); // <- here
        }
    }

    public static void main(String[] arguments) throws Exception {
        ServerSocket backend = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
        ExecutorService pool = new ThreadPoolExecutor(3, 50, 1, TimeUnit.MINUTES, new LinkedBlockingQueue<>());
        for (int i = 0; i < 10; i++)
            pool.submit(() -> fetchPrice(backend.getLocalSocketAddress()));
        System.out.println("{}");
        for (List<Socket> clients = new ArrayList<>();;)
            clients.add(backend.accept());
    }
}
