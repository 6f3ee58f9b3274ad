import java.util.concurrent.Semaphore;
import javax.servlet.http.*;
import org.eclipse.jetty.server.*;
import org.eclipse.jetty.server.handler.AbstractHandler;
import org.eclipse.jetty.util.thread.QueuedThreadPool;

/** Jetty with an acceptor, a selector and three more threads. Each request takes a permit, of
 * which there are none until a line of input comes. */
public class Shop extends AbstractHandler {
    static final Semaphore CONNECTIONS = new Semaphore(0);

    @Override
    public void handle(String page, Request base, HttpServletRequest request,
                       HttpServletResponse response) {
        CONNECTIONS.acquireUninterruptibly();
        base.setHandled(true);
    }

    public static void main(String[] arguments) throws Exception {
        QueuedThreadPool pool = new QueuedThreadPool(5, 5);
        pool.setName("web");
        pool.setReservedThreads(0);
        Server server = new Server(pool);
        ServerConnector connector = new ServerConnector(server, 1, 1);
        connector.setHost("127.0.0.1");
        connector.setIdleTimeout(0);
        server.addConnector(connector);
        server.setHandler(new Shop());
        server.start();
        System.out.println("{\"port\":" + connector.getLocalPort() + "}");
        System.in.read();
        CONNECTIONS.release(100);
        server.join();
    }
}
