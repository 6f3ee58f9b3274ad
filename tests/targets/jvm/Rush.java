/** Several threads that each run Busy, so that one core has them at many kinds of instruction. */
public class Rush {
    public static void main(String[] arguments) {
        for (int i = 0; i < 12; i++)
            Nest.launch("busy-" + i, () -> Busy.main(arguments));
    }
}
