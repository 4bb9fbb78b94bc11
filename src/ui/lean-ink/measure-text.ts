import widestLine from './widest-line.ts';

/** Unlike Ink's own, this keeps nothing. */
export default function measureText(text: string): { width: number; height: number } {
  return { width: widestLine(text), height: text ? text.split('\n').length : 0 };
}
