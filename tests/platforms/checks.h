/* The code that differs between platforms, where the scenes do not reach all of it. A failure exits. */
#ifndef TESTS_PLATFORM_CHECKS_H
#define TESTS_PLATFORM_CHECKS_H

/* Files, text and the clock. Leaves "<platform>.žluťoučký 草.recording", whose name run.sh checks from outside. */
void check_system(const char *platform);
/* Each vector form against the scalar one. They are private, so this needs the static library. */
void check_kernels(void);

#endif
