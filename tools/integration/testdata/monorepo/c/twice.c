#include "c/twice.h"

int twice(int n) { return 2 * n; }
