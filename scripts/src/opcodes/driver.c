// Reads records of a case's number and a state, runs each, and writes the record back with the state that it
// leaves. The number is replaced by that of the signal that the case raised, or by 0.

#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

extern void *cases[];
void enter(void *registers, void *code);

static struct {
  uint64_t number;
  unsigned char registers[REGISTER_BYTES];
  unsigned char memory[MEMORY_BYTES];
} record;
static sigjmp_buf recovery;

static void recover(int signal) {
  record.number = signal;
  siglongjmp(recovery, 1);
}

int main(void) {
  void *memory = mmap((void *)MEMORY_ADDRESS, MEMORY_BYTES, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
  if (memory != (void *)MEMORY_ADDRESS)
    return 1;
  struct sigaction action = {.sa_handler = recover, .sa_flags = SA_NODEFER};
  const int signals[] = {SIGILL, SIGTRAP, SIGBUS, SIGFPE, SIGSEGV};
  for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
    sigaction(signals[i], &action, NULL);

  while (fread(&record, sizeof record, 1, stdin) == 1) {
    void *code = cases[record.number];
    record.number = 0;
    memcpy(memory, record.memory, MEMORY_BYTES);
    if (sigsetjmp(recovery, 0) == 0)
      enter(record.registers, code);
    memcpy(record.memory, memory, MEMORY_BYTES);
    fwrite(&record, sizeof record, 1, stdout);
  }
  return 0;
}
