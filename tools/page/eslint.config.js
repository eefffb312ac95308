import js from '@eslint/js';

export default [
  js.configs.recommended,
  {
    rules: {
      'no-undef': 'off', // tsc checks that
      'eqeqeq': 'error',
      'prefer-const': 'error',
      'no-var': 'error',
      // Log text must stay text.
      'no-restricted-properties': ['error', {property: 'innerHTML'}, {property: 'outerHTML'}, {property: 'insertAdjacentHTML'}],
    },
  },
];
