; error: 2:1: expected a definition or a declaration
int main() { return 0; }
