await 0;
export function late() {}
