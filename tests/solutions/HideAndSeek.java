import java.util.ArrayList;
import java.util.List;
import java.util.Scanner;

/** A right solution to Hide-and-Seek, which a test breaks and mends again. */
public class HideAndSeek {
    private static final int[] ROWS = {-1, 0, 1, 0};
    private static final int[] COLUMNS = {0, 1, 0, -1};

    private static boolean inside(int row, int column, int n) {
        return row >= 1 && row <= n && column >= 1 && column <= n;
    }

    public static void main(String[] arguments) {
        Scanner in = new Scanner(System.in);
        int n = in.nextInt(), m = in.nextInt(), h = in.nextInt(), k = in.nextInt();
        List<int[]> runners = new ArrayList<>();
        while (m-- > 0) runners.add(new int[] {in.nextInt(), in.nextInt(), in.nextInt()});
        boolean[][] trees = new boolean[n + 1][n + 1];
        while (h-- > 0) trees[in.nextInt()][in.nextInt()] = true;

        int[] tour = new int[2 * (n * n - 1)];
        for (int leg = 0, at = 0; at < n * n - 1; leg++) {
            for (int step = 0; step <= leg / 2 && at < n * n - 1; step++, at++) {
                tour[at] = leg % 4;
                tour[tour.length - 1 - at] = (leg + 2) % 4;
            }
        }
        int row = n / 2 + 1, column = row, score = 0;
        for (int turn = 1; turn <= k; turn++) {
            for (int[] it : runners) {
                if (Math.abs(it[0] - row) + Math.abs(it[1] - column) > 3) continue;
                if (!inside(it[0] + ROWS[it[2]], it[1] + COLUMNS[it[2]], n)) it[2] ^= 2;
                if (it[0] + ROWS[it[2]] == row && it[1] + COLUMNS[it[2]] == column) continue;
                it[0] += ROWS[it[2]];
                it[1] += COLUMNS[it[2]];
            }
            row += ROWS[tour[(turn - 1) % tour.length]];
            column += COLUMNS[tour[(turn - 1) % tour.length]];
            int facing = tour[turn % tour.length], before = runners.size();
            for (int ahead = 0; ahead < 3; ahead++) {
                int r = row + ROWS[facing] * ahead, c = column + COLUMNS[facing] * ahead;
                if (inside(r, c, n) && !trees[r][c]) runners.removeIf(it -> it[0] == r && it[1] == c);
            }
            score += turn * (before - runners.size());
        }
        System.out.println(score);
    }
}
