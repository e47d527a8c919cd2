export async function main(_modules: object[], _argv: string[]): Promise<void> {
  process.stdout.write(`kk ${KIKI_BUILD}\n`);
}
