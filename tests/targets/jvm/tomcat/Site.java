import jakarta.servlet.http.*;
import java.io.IOException;
import java.util.concurrent.Phaser;
import org.apache.catalina.Context;
import org.apache.catalina.connector.Connector;
import org.apache.catalina.startup.Tomcat;

/** Tomcat with four workers. Its pages /debit and /credit take two monitors in opposite orders. */
public class Site extends HttpServlet {
    static class Orders {}

    static class Stock {}

    static final Object ORDERS = new Orders(), STOCK = new Stock();
    static final Phaser BOTH = new Phaser(2);

    static String both(Object first, Object second, boolean meets) {
        synchronized (first) {
            if (meets)
                BOTH.arriveAndAwaitAdvance();
            synchronized (second) {
                return "done".repeat(100);
            }
        }
    }

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
        String page = request.getPathInfo();
        response.getWriter().print(page.equals("/credit") ? both(STOCK, ORDERS, true)
                                                          : both(ORDERS, STOCK, page.equals("/debit")));
    }

    public static void main(String[] arguments) throws Exception {
        java.util.logging.LogManager.getLogManager().reset();
        Tomcat tomcat = new Tomcat();
        tomcat.setPort(0);
        Connector connector = tomcat.getConnector();
        connector.setProperty("address", "127.0.0.1");
        connector.setProperty("minSpareThreads", "4");
        connector.setProperty("maxThreads", "4");
        Context context = tomcat.addContext("", null);
        Tomcat.addServlet(context, "site", new Site());
        context.addServletMappingDecoded("/*", "site");
        tomcat.start();
        System.out.println("{\"port\":" + connector.getLocalPort() + "}");
        tomcat.getServer().await();
    }
}
