/* Put before a C or C++ solution. It notes which basic blocks run, and lists them on stderr at the
   end. It includes no header, since their names could clash with the solution's. */
#ifdef __cplusplus
extern "C" {
#endif
long simgrade_read(int, void *, unsigned long) __asm__("read");
int simgrade_print(int, const char *, ...) __asm__("dprintf");
int simgrade_compare(const char *, const char *) __asm__("strcmp");
void simgrade_exit(int) __asm__("_exit");
void __sanitizer_set_death_callback(void (*)(void));
void __sanitizer_symbolize_pc(void *, const char *, char *, unsigned long);

#if defined(__clang__)
#define SIMGRADE_PLAIN __attribute__((no_sanitize("coverage", "address", "undefined")))
#elif __GNUC__ >= 12
#define SIMGRADE_PLAIN __attribute__((no_sanitize_coverage, no_sanitize("address", "undefined")))
#else
/* An older GCC cannot leave a function out of coverage, so it is built without. */
#define SIMGRADE_PLAIN
#ifdef SIMGRADE_COVERAGE
#error coverage needs GCC 12
#endif
#endif

SIMGRADE_PLAIN const char *__asan_default_options(void) {
    return "detect_leaks=0:halt_on_error=0:handle_abort=1:handle_sigill=1:malloc_context_size=0:"
           "alloc_dealloc_mismatch=0:print_legend=0:quarantine_size_mb=16:"
           "stack_trace_format='@frame %s:%l'";
}

SIMGRADE_PLAIN const char *__ubsan_default_options(void) {
    return "print_stacktrace=1:stack_trace_format='@frame %s:%l'";
}

/* Blocks go by their distance from this function, which is the same in every run. */
#define SIMGRADE_ORIGIN ((long)__asan_default_options)
enum { simgrade_room = 1 << 16 };
static long simgrade_blocks[simgrade_room], simgrade_count, simgrade_steps;

SIMGRADE_PLAIN __attribute__((destructor)) static void simgrade_list(void) {
    int at;
    simgrade_print(2, "\n@blocks");
    for (at = 0; at < simgrade_room; at++)
        if (simgrade_blocks[at]) simgrade_print(2, " %lu", simgrade_blocks[at]);
    simgrade_print(2, "\n");
}

SIMGRADE_PLAIN void __sanitizer_cov_trace_pc(void) {
    unsigned long block = (long)__builtin_return_address(0) - SIMGRADE_ORIGIN;
    unsigned long at = block / 4 % simgrade_room;
    while (simgrade_blocks[at] && simgrade_blocks[at] != (long)block) at = (at + 1) % simgrade_room;
    if (!simgrade_blocks[at] && simgrade_count < simgrade_room / 2)
        simgrade_blocks[at] = block, simgrade_count++;
    /* An endless loop has shown by now where it is. */
    if (++simgrade_steps == 100000000) simgrade_list(), simgrade_exit(1);
}

/* With this one argument, it reads blocks on stdin and prints the file and function of each. */
SIMGRADE_PLAIN __attribute__((constructor(101))) static void simgrade_start(int count, char **words) {
    static char place[4096];
    long block;
    __sanitizer_set_death_callback(simgrade_list);
    if (simgrade_compare(words[count - 1], "--simgrade-locate") != 0) return;
    for (;;) {
        char digit = 0;
        for (block = 0; simgrade_read(0, &digit, 1) == 1 && digit != ' ';)
            block = (unsigned long)block * 10 + (digit - '0');
        if (digit != ' ') simgrade_exit(0);
        __sanitizer_symbolize_pc((void *)(block + SIMGRADE_ORIGIN), "%s\t%f", place, sizeof place);
        simgrade_print(1, "%s\n", place);
    }
}
#ifdef __cplusplus
}
#endif
#line 1
