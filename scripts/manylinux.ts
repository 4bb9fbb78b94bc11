import { execFileSync } from 'node:child_process';

export const MANYLINUX = 'manylinux_2_28';

/** Those that gpmtop has a use for, of the libraries that every such system has. */
const LIBRARIES = /^(ld-linux|linux-vdso|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|atomic)\.so)/;
/** The newest version of each family of symbols that the tag allows, as auditwheel has them. */
const NEWEST: Partial<Record<string, string>> = {
  GLIBC: '2.28',
  GLIBCXX: '3.4.24',
  CXXABI: '1.3.11',
  GCC: '7.0.0',
  LIBATOMIC: '1.2',
};

function isAllowed(symbols: string): boolean {
  const [, family = '', version = ''] = /^(\w+)_([\d.]+)$/.exec(symbols) ?? [];
  const newest = NEWEST[family];
  return newest !== undefined && version.localeCompare(newest, 'en', { numeric: true }) <= 0;
}

/** The libraries and versions of symbols that a binary needs, and that the tag does not promise. */
export function findUnmetNeeds(binary: string): string[] {
  const listing = execFileSync('ldd', ['-v', binary], {
    encoding: 'utf8',
    env: { PATH: process.env.PATH },
  });
  const [libraries = '', versions = ''] = listing.split('Version information:');
  // The binary's own come first, and then those of this machine's libraries.
  const own = versions.split(/^\t\S.*:$/m)[1] ?? '';
  return [
    ...(libraries.match(/(?<=^\t(\S*\/)?)[^\s/]+(?= )/gm) ?? []).filter(
      (name) => !LIBRARIES.test(name),
    ),
    ...(own.match(/(?<=\()\S+(?=\))/g) ?? []).filter((symbols) => !isAllowed(symbols)),
  ];
}
