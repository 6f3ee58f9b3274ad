// Two transfers in opposite directions lock their accounts in opposite orders.
// verdict: deadlock
// cause: cycle
// says: the monitor of a Main\$Account held by thread \d+ "teller-
// probable: no
// core: yes
package java_transfer_lock_order;

import java.util.concurrent.*;

class Main {
    static class Account {
        long balance;

        synchronized void transferTo(Account other, CyclicBarrier both) throws Exception {
            both.await();
            synchronized (other) { // <- here
                other.balance += balance; // <- here
            }
        }
    }

    static void teller(int number, Callable<?> work) {
        new Thread(new FutureTask<>(work), "teller-" + number).start();
    }

    public static void main(String[] arguments) {
        Account savings = new Account(), current = new Account();
        CyclicBarrier both = new CyclicBarrier(2);
        teller(1, () -> { savings.transferTo(current, both); return null; });
        teller(2, () -> { current.transferTo(savings, both); return null; });
        System.out.println("{}");
    }
}
